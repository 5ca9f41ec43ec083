"""From OpenAI's chat form to each provider's own. `chat_form.py` goes the other way.

Each function leaves alone what is already in its provider's form, and any member that it does not know.
"""
