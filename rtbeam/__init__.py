"""The runtime: arrays, the pipeline that locates and beamforms, and its sources and sinks."""
