//go:build amd64 && !purego

package cpu_test

const hasAssembly = true
