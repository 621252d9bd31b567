// Package safefile writes files that appear whole or not at all.
//
// Bytes go to a file without a name where the system has those (Linux), so that not even a kill leaves anything
// behind, and elsewhere to a hidden file beside the output. Commit moves it over the output in one step.
package safefile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// File is an output that is not yet visible.
type File struct {
	name   string   // as the caller gave it
	target string   // name, with symbolic links followed
	file   *os.File // nil once committed or aborted
	temp   string   // the name of file, if it has one
	stream bool     // the output is a device or a pipe, which cannot be replaced, only written to
}

// Create begins an output. If path is a symbolic link, the file that it points to is the output. A device or a pipe,
// such as /dev/stdout, receives all the bytes at Commit.
func Create(path string) (*File, error) { return create(path, openUnnamed) }

func create(path string, unnamed func(dir string) *os.File) (*File, error) {
	f := &File{name: path, target: path}
	old, err := os.Stat(path)
	switch {
	case path == "":
		return nil, errors.New("the output has no name")
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return nil, f.failure(err)
	case err == nil && old.IsDir():
		return nil, f.failure(errors.New("it is a folder"))
	}
	f.stream = standardStream(path) != nil || err == nil && !old.Mode().IsRegular()
	dir := os.TempDir()
	if !f.stream {
		f.target = follow(path)
		dir = filepath.Dir(f.target)
	}
	if f.file = unnamed(dir); f.file == nil {
		f.temp = hiddenName(dir)
		if f.file, err = os.OpenFile(f.temp, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666); err != nil {
			return nil, f.failure(err)
		}
	}
	// Some file systems have no permissions, which is no reason to fail.
	if f.stream {
		_ = f.file.Chmod(0o600)
	} else if old != nil {
		_ = f.file.Chmod(old.Mode().Perm())
	}
	return f, nil
}

// standardStream returns the open file that path stands for. Opening it again would disregard a shell's ">>".
func standardStream(path string) *os.File {
	switch path {
	case "/dev/stdout", "/dev/stdout.npy", "/dev/fd/1", "/proc/self/fd/1": // an ending chooses the format
		return os.Stdout
	case "/dev/stderr", "/dev/fd/2", "/proc/self/fd/2":
		return os.Stderr
	}
	return nil
}

// follow resolves symbolic links, even one whose target does not exist yet.
func follow(path string) string {
	const maxLinks = 64
	for range maxLinks {
		dir, base := filepath.Split(path)
		if resolved, err := filepath.EvalSymlinks(dir); err == nil {
			dir = resolved
			path = filepath.Join(dir, base)
		}
		link, err := os.Readlink(path)
		if err != nil {
			break
		}
		path = link
		if !filepath.IsAbs(link) {
			path = dir + string(filepath.Separator) + link
		}
	}
	return path
}

func hiddenName(dir string) string { return filepath.Join(dir, ".lento-"+rand.Text()+".tmp") }

// failure words an error in terms of the output, since the temporary file means nothing to a user.
func (f *File) failure(err error) error {
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause
	}
	return fmt.Errorf("cannot write %s: %w", f.name, err)
}

// Write appends p.
func (f *File) Write(p []byte) (int, error) {
	n, err := f.file.Write(p)
	return n, f.failure(err)
}

// WriteAt writes p at an offset, and does not move the place where Write appends.
func (f *File) WriteAt(p []byte, offset int64) (int, error) {
	n, err := f.file.WriteAt(p, offset)
	return n, f.failure(err)
}

// Commit makes the output appear. If it fails, an older file is as it was.
func (f *File) Commit() error {
	if f.file == nil {
		return f.failure(fs.ErrClosed)
	}
	defer f.Abort()
	if f.stream {
		return f.failure(f.pour())
	}
	return f.failure(f.replace())
}

func (f *File) replace() error {
	// Without this, a power cut could leave the new name on a file whose bytes never reached the disk.
	if err := f.file.Sync(); err != nil && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	if f.temp == "" {
		if link(f.file, f.target) == nil {
			return nil
		}
		// A link cannot replace a file; only a rename can.
		f.temp = hiddenName(filepath.Dir(f.target))
		if err := link(f.file, f.temp); err != nil {
			return err
		}
	}
	if err := f.file.Close(); err != nil {
		return err
	}
	return os.Rename(f.temp, f.target)
}

func (f *File) pour() (err error) {
	out := standardStream(f.target)
	if out == nil {
		if out, err = os.OpenFile(f.target, os.O_WRONLY, 0); err != nil {
			return err
		}
		defer func() { _ = out.Close() }() // a stream reports its errors on writing
	}
	if _, err = f.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	_, err = io.Copy(out, f.file)
	return err
}

// Abort discards the output. After Commit it does nothing, so it can be deferred.
func (f *File) Abort() {
	if f.file == nil {
		return
	}
	_ = f.file.Close()
	if f.temp != "" {
		_ = os.Remove(f.temp)
	}
	f.file = nil
}

// Distinct returns an error if output is the same file as one of the inputs, under whatever name.
func Distinct(output string, inputs []string) error {
	out := regular(output)
	if out == nil {
		return nil
	}
	for _, input := range inputs {
		if in := regular(input); in != nil && os.SameFile(in, out) {
			return fmt.Errorf("the output %s is also the input %s; give -o another name", output, input)
		}
	}
	return nil
}

// regular describes path if it is a regular file, the only kind that an output could destroy.
func regular(path string) fs.FileInfo {
	if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
		return info
	}
	return nil
}
