package parquet

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// checkPages holds the header of every page against the footer, since the library allocates whatever a header claims.
func (f *openFile) checkPages(ctx context.Context) error {
	const headerBytes = 256 // most fit
	in := bufio.NewReaderSize(nil, headerBytes)
	for _, group := range f.file.Metadata().RowGroups {
		for i := range group.Columns {
			if err := f.checkChunk(ctx, in, &group.Columns[i].MetaData); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *openFile) checkChunk(ctx context.Context, in *bufio.Reader, chunk *format.ColumnMetaData) error {
	if chunk.NumValues == 0 {
		return nil
	}
	at := chunk.DataPageOffset
	if chunk.DictionaryPageOffset > 0 {
		at = chunk.DictionaryPageOffset
	}
	if at < 0 || chunk.TotalCompressedSize > f.file.Size()-at {
		return errDamaged
	}
	end := at + chunk.TotalCompressedSize
	for values := int64(0); values < chunk.NumValues; {
		if err := ctx.Err(); err != nil {
			return err
		}
		section := io.NewSectionReader(f.stream.At, at, end-at)
		in.Reset(section)
		var h format.PageHeader
		if at >= end || thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(in)).Decode(&h) != nil {
			return errDamaged
		}
		read, _ := section.Seek(0, io.SeekCurrent)
		at += read - int64(in.Buffered()) + int64(h.CompressedPageSize)
		values += int64(h.DataPageHeader.V.NumValues) + int64(h.DataPageHeaderV2.V.NumValues)
		size := int64(h.UncompressedPageSize)
		if h.CompressedPageSize < 0 || at > end || size > chunk.TotalUncompressedSize || values > chunk.NumValues ||
			int64(h.DictionaryPageHeader.V.NumValues) > 8*size || chunk.Codec == format.Snappy && snappySize(in, &h) > uint64(size) {
			return errDamaged
		}
	}
	return nil
}

// snappySize returns the size that the compressed part of a page claims for itself. in stands after the page's header.
func snappySize(in *bufio.Reader, h *format.PageHeader) uint64 {
	v2 := &h.DataPageHeaderV2.V
	levels := int(v2.RepetitionLevelsByteLength) + int(v2.DefinitionLevelsByteLength)
	if v2.IsCompressed.Valid && !v2.IsCompressed.V || levels >= int(h.CompressedPageSize) {
		return 0
	}
	_, _ = in.Discard(levels) // the library reports a page that is cut short
	size, _ := binary.ReadUvarint(in)
	return size
}
