"""n8n's shapes to a Run. Nothing else knows n8n's formats."""
