"""The HTTP and WebSocket routes that run beside Streamlit's own, and their shared state."""
