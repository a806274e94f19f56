"""Prints Holistic Trace Analysis's breakdown of a folder of traces, as a last line of JSON."""

import sys

from hta.trace_analysis import TraceAnalysis

if __name__ == "__main__":
    analysis = TraceAnalysis(trace_dir=sys.argv[1])
    print(analysis.get_temporal_breakdown(visualize=False).to_json(orient="records"))
