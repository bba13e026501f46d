parameters: { workers: 2, owner: bob }
