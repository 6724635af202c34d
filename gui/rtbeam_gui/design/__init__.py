"""The Design page: from a spec to a design that can be heard."""
