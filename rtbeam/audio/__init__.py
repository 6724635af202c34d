"""Where audio comes from and where results go: files, devices and the speaker."""
