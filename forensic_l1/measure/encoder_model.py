import re
from safetensors import safe_open
NAME="openai/whisper-small"
def load_weights(path):
    with safe_open(path,'np') as f:
        return {k[14:]:f.get_tensor(k) for k in f.keys() if re.match(r'model.encoder.(conv|embed|layers)',k)}
