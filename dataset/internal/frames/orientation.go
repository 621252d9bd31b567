package frames

import (
	"encoding/binary"
	"image"
)

// orientation is how a camera was held, as EXIF numbers it from 1 to 8. With 0 or 1 the picture is stored upright.
type orientation uint16

// exifOrientation finds the orientation in the first directory of EXIF data, which has the layout of a TIFF file.
func exifOrientation(exif []byte) orientation {
	const headerSize, entrySize, tag = 8, 12, 0x0112
	if len(exif) < headerSize {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if string(exif[:2]) == "II" {
		order = binary.LittleEndian
	}
	directory := exif[min(int64(order.Uint32(exif[4:])), int64(len(exif)-2)):]
	entries := directory[2:]
	for n := order.Uint16(directory); n > 0 && len(entries) >= entrySize; n, entries = n-1, entries[entrySize:] {
		if value := order.Uint16(entries[8:]); order.Uint16(entries) == tag && value <= 8 {
			return orientation(value)
		}
	}
	return 0
}

// isSideways reports whether the stored rows are the columns of the upright picture.
func (o orientation) isSideways() bool { return o >= 5 }

// size returns that of the upright picture.
func (o orientation) size(stored image.Config) image.Point {
	if o.isSideways() {
		return image.Pt(stored.Height, stored.Width)
	}
	return image.Pt(stored.Width, stored.Height)
}

// placement says where pixels go in an upright picture that is laid out row by row. The stored pixel (x, y) goes to
// origin + x*right + y*down.
type placement struct{ origin, right, down int }

func (o orientation) placement(stored image.Point) placement {
	p := placement{right: 1, down: stored.X}
	if o.isSideways() {
		p = placement{right: stored.Y, down: 1}
	}
	if o == 2 || o == 3 || o == 7 || o == 8 {
		p.origin, p.right = p.origin+(stored.X-1)*p.right, -p.right
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		p.origin, p.down = p.origin+(stored.Y-1)*p.down, -p.down
	}
	return p
}

func (p placement) of(x, y int) int { return p.origin + x*p.right + y*p.down }
