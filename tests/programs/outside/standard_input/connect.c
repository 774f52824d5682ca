int connect(int a, int b) { return a * b; }
