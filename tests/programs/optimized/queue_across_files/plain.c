long peek(const long *element) { return *element; }
