"""From rules to what must be read (`needs`) and then to what must be measured (`questions`)."""
