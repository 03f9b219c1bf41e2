"""What makes the application a service: its flags, logs, metrics and installation."""
