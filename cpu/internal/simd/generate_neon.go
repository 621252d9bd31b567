package simd

// This file's name has no architecture in it, so that go generate reads it on any machine.

//go:generate go -C _asm run ./neon ..
