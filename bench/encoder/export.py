"""Exports the model to ONNX, as fp32 and as int8, with ONNX Runtime's BERT fusions.

Usage: export.py DIR
"""

import sys
from pathlib import Path

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model
from reference import MODEL
from transformers import AutoModel, AutoTokenizer

INPUTS = ["input_ids", "attention_mask", "token_type_ids"]


class Encoder(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.bert = AutoModel.from_pretrained(MODEL, attn_implementation="eager")

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, types: torch.Tensor) -> torch.Tensor:
        return self.bert(input_ids=ids, attention_mask=mask, token_type_ids=types).last_hidden_state


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    AutoTokenizer.from_pretrained(MODEL).backend_tokenizer.save(str(folder / "tokenizer.json"))
    ids = torch.tensor([[0, 10, 11, 2], [0, 10, 2, 1]])
    plain, fp32 = str(folder / "plain.onnx"), str(folder / "fp32.onnx")
    torch.onnx.export(
        Encoder().eval(), (ids, (ids != 1).long(), ids * 0), plain, dynamo=False, opset_version=17,
        input_names=INPUTS, output_names=["last_hidden_state"],
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in [*INPUTS, "last_hidden_state"]},
    )
    fused = optimize_model(plain, model_type="bert", num_heads=12, hidden_size=384)
    print(fused.get_fused_operator_statistics())
    fused.save_model_to_file(fp32)
    quantize_dynamic(fp32, folder / "int8.onnx", per_channel=True, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})


if __name__ == "__main__":
    main(Path(sys.argv[1]))
