package dataset

import "io"

// VirtualFiles holds files that lie on no disk, such as the arrays of another program.
type VirtualFiles interface {
	// File returns the bytes of the named file, or nil if it has none of that name. Several goroutines may read at once.
	File(name string) *io.SectionReader
}

// virtualFile returns nil unless the options have a virtual file of this name.
func (s *settings) virtualFile(name string) *io.SectionReader {
	if s.Virtual == nil {
		return nil
	}
	return s.Virtual.File(name)
}
