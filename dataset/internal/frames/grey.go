package frames

import (
	"context"
	"fmt"
	"image"

	"github.com/lento/lento/internal/base/hostmem"
)

// Grey returns the frame as a picture of its own, which may be too large for a row of a table.
func (f Frame) Grey(ctx context.Context) (*image.Gray, error) {
	const bytesPerPixel = 32 // at most, while decoding
	size, turn, err := f.measure(ctx)
	if err != nil {
		return nil, err
	}
	if need := bytesPerPixel * float64(size.Y) * float64(size.X); need == 0 || need > float64(hostmem.Available()) {
		return nil, fmt.Errorf("the picture %s has %dx%d pixels, which is none or too many", f.Path, size.Y, size.X)
	}
	picture, err := f.decode(ctx)
	if err != nil {
		return nil, err
	}
	out, grey := image.NewGray(image.Rect(0, 0, size.X, size.Y)), greyOf(picture)
	stored := picture.Bounds().Size()
	place := turn.placement(stored)
	for y := range stored.Y {
		for x := range stored.X {
			out.Pix[place.of(x, y)] = uint8(grey(x, y) + 0.5)
		}
	}
	return out, nil
}
