"""The default Postgres: a real server, with its data under FLIGHTLOG_HOME."""
