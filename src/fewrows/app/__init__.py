"""The app: a whole study in the browser, served from this computer alone."""
