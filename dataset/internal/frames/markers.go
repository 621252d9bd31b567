package frames

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// markers is what a picture's file says outside its pixels.
type markers struct {
	orientation orientation
	// isAnimation is set for a PNG that has further frames inside it.
	isAnimation bool
	// hasAttachments is set for a JPEG that is followed by previews or depth maps, as cameras add them.
	hasAttachments bool
}

// walker passes over the chunks of a PNG or the segments of a JPEG. Its first error sticks.
type walker struct {
	in  *bufio.Reader
	at  int64 // bytes passed
	err error
}

// take returns the next n bytes, or zeros after an error.
func (w *walker) take(n int) []byte {
	data := make([]byte, n)
	if w.err == nil {
		_, w.err = io.ReadFull(w.in, data)
	}
	w.at += int64(n)
	return data
}

func (w *walker) skip(n int) {
	if w.err == nil {
		_, w.err = w.in.Discard(n)
	}
	w.at += int64(n)
}

// picture passes over one picture to its end or, unless whole, to the start of its pixels.
func (w *walker) picture(whole bool) markers {
	if startsAsJPEG(w.in) {
		return w.jpeg(whole)
	}
	return w.png(whole)
}

func startsAsJPEG(in *bufio.Reader) bool {
	head, _ := in.Peek(len(jpegMagic)) // a failure comes back at the next read
	return string(head) == jpegMagic
}

func (w *walker) png(whole bool) (m markers) {
	const checksum, mostExif = 4, 1 << 16
	for w.skip(len(pngMagic)); w.err == nil; {
		head := w.take(8)
		size := int(binary.BigEndian.Uint32(head))
		switch kind := string(head[4:]); {
		case kind == "IDAT" && !whole:
			return m
		case kind == "IEND":
			w.skip(checksum)
			return m
		case kind == "acTL" && size == 8:
			m.isAnimation = binary.BigEndian.Uint32(w.take(size)) > 1
		case kind == "eXIf" && size <= mostExif:
			m.orientation = exifOrientation(w.take(size))
		default:
			w.skip(size)
		}
		w.skip(checksum)
	}
	return m
}

func (w *walker) jpeg(whole bool) (m markers) {
	const app1, app2, startOfScan, startOfImage, endOfImage = 0xe1, 0xe2, 0xda, 0xd8, 0xd9
	for w.err == nil {
		marker := w.nextMarker()
		if marker == endOfImage || marker == startOfScan && !whole {
			break
		}
		if marker == startOfImage {
			continue
		}
		size := max(int(binary.BigEndian.Uint16(w.take(2)))-2, 0)
		if marker != app1 && marker != app2 {
			w.skip(size)
			continue
		}
		segment := w.take(size)
		if exif, ok := bytes.CutPrefix(segment, []byte("Exif\x00\x00")); ok {
			m.orientation = exifOrientation(exif)
		}
		m.hasAttachments = m.hasAttachments || bytes.HasPrefix(segment, []byte("MPF\x00"))
	}
	return m
}

// nextMarker passes over any compressed pixels, in which 0xff is followed only by a zero or a restart marker.
func (w *walker) nextMarker() byte {
	const firstRestart, lastRestart = 0xd0, 0xd7
	for w.err == nil {
		passed, err := w.in.ReadSlice(0xff)
		w.at += int64(len(passed))
		if errors.Is(err, bufio.ErrBufferFull) {
			continue
		}
		var next []byte
		if next, w.err = w.in.Peek(1); w.err != nil {
			break
		}
		if marker := next[0]; marker != 0 && marker != 0xff && (marker < firstRestart || marker > lastRestart) {
			w.skip(1)
			return marker
		}
	}
	return 0
}
