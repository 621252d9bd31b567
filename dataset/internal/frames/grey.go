package frames

import (
	"context"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"

	"github.com/lento/lento/internal/base/hostmem"
)

// Grey returns the frame as a picture of its own, which may be too large for a row of a table.
func (f Frame) Grey(ctx context.Context) (*image.Gray, error) {
	const bytesPerPixel = 32 // at most, while decoding
	size, err := decode(ctx, f, png.DecodeConfig, jpeg.DecodeConfig)
	if err != nil {
		return nil, err
	}
	if need := bytesPerPixel * float64(size.Height) * float64(size.Width); need == 0 || need > float64(hostmem.Available()) {
		return nil, fmt.Errorf("the picture %s has %dx%d pixels, which is none or too many", f.Path, size.Height, size.Width)
	}
	picture, err := decode(ctx, f, png.Decode, jpeg.Decode)
	if err != nil {
		return nil, err
	}
	out, grey := image.NewGray(image.Rect(0, 0, size.Width, size.Height)), greyOf(picture)
	for y := range size.Height {
		for x := range size.Width {
			out.Pix[y*out.Stride+x] = uint8(grey(x, y) + 0.5)
		}
	}
	return out, nil
}
