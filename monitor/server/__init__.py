"""The web server and the dashboard's static files."""
