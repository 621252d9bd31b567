// Package fatbin lists the images in one of nvcc's fatbins, so that tests need no CUDA toolkit to look inside.
package fatbin

import (
	"bytes"
	"encoding/binary"
	"fmt"

	"github.com/pierrec/lz4/v4"
)

// Image is the kernels, compiled for one architecture.
type Image struct {
	Architecture int  // 86 for compute capability 8.6
	PTX          bool // otherwise it is machine code
	LZ4          bool // whether it is compressed in the one way that drivers before 550 read

	packed []byte
	size   uint64
}

// Images returns the images of a well-formed fatbin, which is a header and then each image with a header of its own.
func Images(fatbin string) (images []Image) {
	const (
		fatbinHeader = 16
		kindPTX      = 1
		flagLZ4      = 0x2000
	)
	le := binary.LittleEndian
	for rest := []byte(fatbin)[fatbinHeader:]; len(rest) > 0; {
		header, body := rest, rest[le.Uint32(rest[4:]):]
		images = append(images, Image{
			Architecture: int(le.Uint32(header[28:])),
			PTX:          le.Uint16(header) == kindPTX,
			LZ4:          le.Uint64(header[40:])&flagLZ4 != 0,
			packed:       body[:le.Uint32(header[16:])],
			size:         le.Uint64(header[56:]),
		})
		rest = body[le.Uint64(header[8:]):]
	}
	return images
}

// Text returns the source of a PTX image that is compressed with LZ4.
func (i Image) Text() (string, error) {
	text := make([]byte, i.size)
	n, err := lz4.UncompressBlock(i.packed, text)
	if err != nil {
		return "", fmt.Errorf("the PTX for compute_%d: %w", i.Architecture, err)
	}
	return string(bytes.TrimRight(text[:n], "\x00")), nil
}
