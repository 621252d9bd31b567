package lento

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/lento/lento/internal/base/hostmem"
	"github.com/lento/lento/internal/files/npz"
	"github.com/lento/lento/internal/files/safefile"
	"github.com/lento/lento/option"
)

// writeArchive writes the output as a .npz archive. fill runs on the host, and holds about this many entries in memory.
func (j *job) writeArchive(entries float64, fill func(*npz.Writer) error) error {
	if ending := strings.ToLower(filepath.Ext(j.Output)); ending == ".npy" || ending == ".csv" {
		return option.Invalidf("the output is an archive of several arrays: name it .npz, not %s", ending)
	}
	if err := cmp.Or(j.onHost(), checkRoom(entries)); err != nil {
		return err
	}
	file, err := safefile.Create(j.Output)
	if err != nil {
		return err
	}
	defer file.Abort()
	w := npz.NewWriter(file)
	if err := cmp.Or(fill(w), w.Close()); err != nil {
		return err
	}
	return j.commit(func(string) error { return file.Commit() })
}

// checkRoom returns an error if so many numbers do not fit in the available memory.
func checkRoom(entries float64) error {
	if need, memory := 8*entries, float64(hostmem.Available()); need > memory {
		return fmt.Errorf("out of memory: this much data needs %s where %s is available", hostmem.Format(need), hostmem.Format(memory))
	}
	return nil
}

func writeMatrix(w *npz.Writer, name string, x *mat.Dense) error {
	raw := x.RawMatrix()
	return w.Floats(name, []int{raw.Rows, raw.Cols}, raw.Data)
}
