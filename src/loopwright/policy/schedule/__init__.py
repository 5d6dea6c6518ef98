"""When loops and scheduled prompts run."""
