raise SystemExit("Python scripts are not supported yet")
