// CMake wants a source for each library, and the shared ones are made of archives alone.
