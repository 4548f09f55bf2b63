"""Fine-tunes distilgpt2 for a few steps on the help texts that come with Python."""

from pydoc_data.topics import topics

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

device = "cuda" if torch.cuda.is_available() else "cpu"
tokenizer = AutoTokenizer.from_pretrained("distilbert/distilgpt2")
model = AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2").to(device).train()
optimizer = torch.optim.AdamW(model.parameters(), lr=5e-5)
tokens = tokenizer(" ".join(topics.values())[:50_000], return_tensors="pt", verbose=False).input_ids[0]

for step in range(10):
    batch = tokens[step * 256 : (step + 1) * 256].view(2, 128).to(device)
    with torch.profiler.record_function("forward"):
        loss = model(batch, labels=batch).loss
    with torch.profiler.record_function("backward"):
        loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    print(f"step {step}: loss {loss.item():.3f}")
