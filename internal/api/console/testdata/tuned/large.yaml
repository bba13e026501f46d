parameters: { workers: 7 }
