"""Convert HuggingFaceTB's SmolLM3-3B from safetensors to Q8_0 GGUF, which Ollama 0.24 cannot do itself.

usage: python3 smollm3_gguf.py DOWNLOADED_FOLDER OUT.gguf    (it needs the `gguf` package)

The order of the metadata and of the tensors is part of the file's hash, which the archive's receipts record.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy

# The publisher's template puts today's date into every prompt, so no run would repeat. This is plain ChatML.
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n"
    "{% if not enable_thinking %}<think>\n\n</think>\n{% endif %}{% endif %}"
)


def metadata(config, tokenizer):
    """Return each value by the end of the name of the GGUFWriter method that adds it."""
    added = {token["id"]: token for token in tokenizer["added_tokens"]}
    spelled = {number: text for text, number in tokenizer["model"]["vocab"].items()}
    spelled |= {number: token["content"] for number, token in added.items()}
    kinds = {True: gguf.TokenType.CONTROL, False: gguf.TokenType.USER_DEFINED, None: gguf.TokenType.NORMAL}
    numbers = range(config["vocab_size"])
    return {
        "name": "SmolLM3-3B",
        "file_type": gguf.LlamaFileType.MOSTLY_Q8_0,
        "block_count": config["num_hidden_layers"],
        "context_length": config["max_position_embeddings"],
        "embedding_length": config["hidden_size"],
        "feed_forward_length": config["intermediate_size"],
        "head_count": config["num_attention_heads"],
        "head_count_kv": config["num_key_value_heads"],
        "rope_freq_base": config["rope_theta"],
        "rope_dimension_count": config["hidden_size"] // config["num_attention_heads"],
        "layer_norm_rms_eps": config["rms_norm_eps"],
        "vocab_size": config["vocab_size"],
        "tokenizer_model": "gpt2",
        "tokenizer_pre": "smaug-bpe",
        "token_list": [spelled[number] for number in numbers],
        "token_types": [kinds[added.get(number, {}).get("special")] for number in numbers],
        "token_merges": [" ".join(pair) if isinstance(pair, list) else pair for pair in tokenizer["model"]["merges"]],
        "bos_token_id": config["bos_token_id"],
        "eos_token_id": config["eos_token_id"],
        "add_bos_token": False,
        "chat_template": CHAT_TEMPLATE,
    }


def tensors(shard):
    """Yield each tensor of a safetensors file by name, widened from bfloat16 to float32."""
    with shard.open("rb") as file:
        table = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data_start = file.tell()
        for name in sorted(table.keys() - {"__metadata__"}):
            if table[name]["dtype"] != "BF16":
                sys.exit(f"{name} is {table[name]['dtype']}, but SmolLM3-3B is published in BF16.")
            begin, end = table[name]["data_offsets"]
            file.seek(data_start + begin)
            bits = numpy.fromfile(file, "<u2", (end - begin) // 2).astype("<u4")
            bits <<= 16  # a bfloat16 is the upper half of a float32
            yield name, bits.view("<f4").reshape(table[name]["shape"])


def interleaved(rows, heads):
    """Return the rows with each rotary pair adjacent, as GGUF has them, and not half a head apart."""
    order = numpy.arange(len(rows)).reshape(heads, 2, -1).transpose(0, 2, 1)
    return rows[order.ravel()]


def convert(folder, out):
    config, tokenizer = (json.loads((folder / name).read_bytes()) for name in ("config.json", "tokenizer.json"))
    writer = gguf.GGUFWriter(out, "smollm3", use_temp_file=True)
    for key, value in metadata(config, tokenizer).items():
        getattr(writer, f"add_{key}")(value)
    gguf_names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.SMOLLM3, config["num_hidden_layers"])
    for shard in sorted(folder.glob("*.safetensors")):
        for name, values in tensors(shard):
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                values = interleaved(
                    values, config["num_attention_heads" if "q_proj" in name else "num_key_value_heads"]
                )
            stored_as = gguf.GGMLQuantizationType["Q8_0" if values.ndim > 1 else "F32"]
            packed = gguf.quants.quantize(values, stored_as)
            writer.add_tensor(gguf_names.get_name(name, try_suffixes=[".weight"]), packed, raw_dtype=stored_as)
    for write in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file):
        write()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]), sys.argv[2])
