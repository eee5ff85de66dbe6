// Package bundle makes the Lambda's deployment package, the same for a release
// and for the construct.
package bundle

import (
	"archive/zip"
	"bytes"
	"os"
	"time"
)

// Zip returns an archive that holds the file at path as an executable named
// bootstrap. Its bytes depend only on the file's content, and the execute bit is
// set even where the file system has none.
func Zip(path string) ([]byte, error) {
	binary, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	header := &zip.FileHeader{Name: "bootstrap", Method: zip.Deflate, Modified: time.Date(1980, 1, 1, 0, 0, 0, 0, time.UTC)}
	header.SetMode(0o755)

	var buf bytes.Buffer
	archive := zip.NewWriter(&buf)
	entry, err := archive.CreateHeader(header)
	if err != nil {
		return nil, err
	}
	if _, err := entry.Write(binary); err != nil {
		return nil, err
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return buf.Bytes(), nil
}
