package dataset

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/lento/lento/dataset/internal/store"
)

var errOctave = errors.New("it is in a format of Octave's own; load it there and save it again with save('file.mat', '-v7')")

// checkOctaveText refuses what Octave saves by default, unless it is one matrix. Read as a table, several variables
// would run together, and an array with its sizes before it would be one column.
func checkOctaveText(ctx context.Context, blob store.Blob) error {
	s, err := blob.Open(ctx)
	if err != nil {
		return err
	}
	defer s.Close()
	for lines, names := bufio.NewReader(s), 0; ; {
		line, err := lines.ReadSlice('\n')
		if bytes.HasPrefix(line, []byte("# name: ")) {
			names++
		}
		kind, isType := bytes.CutPrefix(bytes.TrimSpace(line), []byte("# type: "))
		switch {
		case names > 1, isType && string(kind) != "matrix" && string(kind) != "float matrix", bytes.HasPrefix(line, []byte("# ndims: ")):
			return errOctave
		case errors.Is(err, io.EOF):
			return nil
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return store.Explain(err)
		}
	}
}
