package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/internal/files/safefile"
)

// writeArchive writes the output as a .npz archive. fill runs on the host, and holds about this many entries in memory.
func (r *run) writeArchive(entries float64, fill func(*npz.Writer) error) error {
	if ending := strings.ToLower(filepath.Ext(r.String("output"))); ending == ".npy" || ending == ".csv" {
		return usagef("the output is an archive of several arrays: name it .npz, not %s", ending)
	}
	if err := cmp.Or(r.onHost(), roomFor(entries)); err != nil {
		return err
	}
	file, err := safefile.Create(r.String("output"))
	if err != nil {
		return err
	}
	defer file.Abort()
	w := npz.NewWriter(file)
	if err := cmp.Or(fill(w), w.Close()); err != nil {
		return err
	}
	return r.commit(func(string) error { return file.Commit() })
}

// roomFor refuses to hold more numbers than memory can.
func roomFor(entries float64) error {
	if need, memory := 8*entries, float64(hostmem.Available()); need > memory {
		return fmt.Errorf("out of memory: this much data needs %s where %s is available", hostmem.Format(need), hostmem.Format(memory))
	}
	return nil
}
