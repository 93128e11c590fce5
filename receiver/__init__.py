"""Flightlog, the flight recorder for n8n AI agents."""
