// The library's functions for going on with a session.
export {};
