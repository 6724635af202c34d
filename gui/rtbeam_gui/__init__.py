"""The desktop app: views over the runtime, with no signal processing of their own."""
