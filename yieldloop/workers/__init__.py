"""The jobs, and their two runners: embedded in the server, and Celery."""
