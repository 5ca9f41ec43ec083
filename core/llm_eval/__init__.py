"""llm-eval: which model configurations meet fixed rules for accuracy, latency and cost."""
