"""What compiled code knows about data: its kinds, and how each lies in memory."""
