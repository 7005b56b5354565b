"""The queue, cards, statistics and reports: pure functions of a snapshot, without Streamlit."""
