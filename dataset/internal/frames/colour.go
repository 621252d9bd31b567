package frames

import (
	"image"
	"image/color"
)

const to8Bits = 257

// coloursOf returns a picture's red, green and blue from 0 to 65535, whatever its depth. Transparency is ignored.
func coloursOf(picture image.Image) func(x, y int) (r, g, b int) {
	widen := func(r, g, b uint8) (int, int, int) { return int(r) * to8Bits, int(g) * to8Bits, int(b) * to8Bits }
	switch p := picture.(type) {
	case *image.YCbCr:
		return func(x, y int) (r, g, b int) { c := p.YCbCrAt(x, y); return widen(color.YCbCrToRGB(c.Y, c.Cb, c.Cr)) }
	case *image.RGBA: // which the decoders use only for opaque pictures
		return func(x, y int) (r, g, b int) { c := p.RGBAAt(x, y); return widen(c.R, c.G, c.B) }
	case *image.NRGBA:
		return func(x, y int) (r, g, b int) { c := p.NRGBAAt(x, y); return widen(c.R, c.G, c.B) }
	}
	return func(x, y int) (r, g, b int) {
		at := picture.At(x, y)
		if c, ok := at.(color.NRGBA); ok { // in a palette; converting it would lose the colour of a clear pixel
			return widen(c.R, c.G, c.B)
		}
		c, _ := color.NRGBA64Model.Convert(at).(color.NRGBA64)
		return int(c.R), int(c.G), int(c.B)
	}
}

// greyOf returns a picture's brightness from 0 to 255, so that frames of any kind agree. Colours are weighted as in
// ITU-R BT.601.
func greyOf(picture image.Image) func(x, y int) float64 {
	switch p := picture.(type) {
	case *image.Gray:
		return func(x, y int) float64 { return float64(p.GrayAt(x, y).Y) }
	case *image.Gray16:
		return func(x, y int) float64 { return float64(p.Gray16At(x, y).Y) / to8Bits }
	case *image.YCbCr:
		return func(x, y int) float64 { return float64(p.Y[p.YOffset(x, y)]) }
	}
	colours := coloursOf(picture)
	return func(x, y int) float64 {
		r, g, b := colours(x, y)
		return float64(299*r+587*g+114*b) / (1000 * to8Bits)
	}
}

// hasColour reports whether any pixel is not grey.
func hasColour(picture image.Image) bool {
	if model := picture.ColorModel(); model == color.GrayModel || model == color.Gray16Model {
		return false
	}
	colours, size := coloursOf(picture), picture.Bounds().Size()
	for y := range size.Y {
		for x := range size.X {
			if r, g, b := colours(x, y); r != g || g != b {
				return true
			}
		}
	}
	return false
}

// fillGrey writes a picture, upright, into a row of height x width.
func fillGrey(row []float64, picture image.Image, turn orientation) {
	grey, size := greyOf(picture), picture.Bounds().Size()
	place := turn.placement(size)
	for y := range size.Y {
		for x := range size.X {
			row[place.of(x, y)] = grey(x, y)
		}
	}
}

// fillColour writes a picture, upright, into a row of height x width x 3, with values from 0 to 255.
func fillColour(row []float64, picture image.Image, turn orientation) {
	colours, size := coloursOf(picture), picture.Bounds().Size()
	place := turn.placement(size)
	for y := range size.Y {
		for x := range size.X {
			r, g, b := colours(x, y)
			pixel := row[3*place.of(x, y):][:3]
			pixel[0], pixel[1], pixel[2] = float64(r)/to8Bits, float64(g)/to8Bits, float64(b)/to8Bits
		}
	}
}
