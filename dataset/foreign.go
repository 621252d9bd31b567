package dataset

import (
	"errors"
	"slices"
	"strings"

	"github.com/lento/lento/dataset/internal/frames"
)

const (
	mneRemedy   = "convert it with MNE-Python: numpy.save('data.npy', mne.io.read_raw(FILE).get_data(picks='data').T)"
	sheetRemedy = "save it as .xlsx without a password, or as CSV"
)

var errTensors = errors.New("it is a PyTorch file; load it with torch.load, and save the tensor that you need with " +
	"numpy.save('data.npy', X.detach().cpu().double().numpy())")

// foreignFormat returns an error with a remedy if head is the start of a file that is known, but cannot be read.
func foreignFormat(head []byte) error {
	hasAt := func(offset int, magics ...string) bool {
		rest := string(head[min(offset, len(head)):])
		return slices.ContainsFunc(magics, func(magic string) bool { return strings.HasPrefix(rest, magic) })
	}
	const edfDate = 168 // where dd.mm.yy lies in its header
	switch {
	case hasAt(0, "\x80\x02\x8a\x0al\xfc\x9cF\xf9"):
		return errTensors
	case hasAt(0, "\x80\x02", "\x80\x03", "\x80\x04", "\x80\x05"):
		return errors.New("it is a Python pickle; load it there, and save it with numpy.savez or to_parquet")
	case hasAt(0, "0       ") && hasAt(edfDate+2, ".") && hasAt(edfDate+5, ".") && !slices.Contains(head[:edfDate], '\n'):
		return errors.New("it is an EDF recording; " + mneRemedy)
	case hasAt(0, "\xffBIOSEMI"):
		return errors.New("it is a BDF recording; " + mneRemedy)
	case hasAt(0, "\x00\x00\x00\x64\x00\x00\x00\x1f"):
		return errors.New("it is a FIF file; " + mneRemedy +
			" or, for epochs, save mne.read_epochs(FILE).get_data(picks='data'), whose axes are trial,channel,time")
	case hasAt(0, "\x00") && hasAt(4, "ftyp"), hasAt(0, "RIFF") && hasAt(8, "AVI "), hasAt(0, "\x1aE\xdf\xa3", "GIF87a", "GIF89a"):
		return errors.New("it is a video or an animation; " + frames.PipeRemedy)
	case hasAt(0, "ARROW1\x00"):
		return errors.New("it is an Arrow or Feather file; save it as Parquet")
	case hasAt(0, "\xd0\xcf\x11\xe0"):
		return errors.New("it is an old or encrypted workbook; " + sheetRemedy)
	case hasAt(0, "Octave-1-"):
		return errOctave
	case hasAt(0, "MATLAB 5.0 MAT", "MATLAB 7.3 MAT"):
		return errors.New("the MAT-file's header is damaged or cut short")
	case hasAt(0, "\x1f\x8b", "BZh91AY", "\xfd7zXZ", "\x28\xb5\x2f\xfd"):
		return errors.New("it is compressed with something other than one round of gzip; unpack it")
	}
	return nil
}

// foreignArchive returns the error for a zip archive with these members, none of which can be read.
func foreignArchive(members []string) error {
	switch {
	case slices.ContainsFunc(members, func(name string) bool { return strings.HasSuffix(name, "/data.pkl") }):
		return errTensors
	case slices.Contains(members, "xl/workbook.bin"), slices.Contains(members, "content.xml"):
		return errors.New("it is an .xlsb or OpenDocument workbook; " + sheetRemedy)
	}
	return errors.New("the zip archive holds no NumPy arrays and no workbook; unpack it")
}
