"""The same prompts through lm-eval's Python API, without indexing its own tasks: peer.py PORT CONCURRENCY"""

import json
import os
import sys
from pathlib import Path

TASK = {
    "task": "choose",
    "dataset_path": "json",
    "dataset_kwargs": {"data_files": {"test": "prompts.jsonl"}},
    "test_split": "test",
    "output_type": "generate_until",
    "generation_kwargs": {"until": []},
    "doc_to_text": "prompt",
    "doc_to_target": "answer",
    "filter_list": [
        {
            "name": "read",
            "filter": [{"function": "regex", "regex_pattern": r"DECISION: (\w)"}, {"function": "take_first"}],
        }
    ],
    "metric_list": [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True}],
}

if __name__ == "__main__":
    os.environ |= {
        "HF_HUB_OFFLINE": "1",
        "HF_DATASETS_OFFLINE": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HOME": "cache",
    }
    import lm_eval.tasks

    server = {"model": "mock", "base_url": f"http://127.0.0.1:{sys.argv[1]}/v1/chat/completions"}
    results = lm_eval.simple_evaluate(
        "local-chat-completions",
        server | {"num_concurrent": int(sys.argv[2]), "tokenizer_backend": None, "tokenized_requests": False},
        tasks=[TASK],
        task_manager=lm_eval.tasks.TaskManager(include_defaults=False),
        apply_chat_template=True,
    )
    Path("peer.json").write_text(json.dumps(results["samples"], default=str))
