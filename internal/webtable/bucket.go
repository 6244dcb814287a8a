package webtable

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"trawl/internal/store"
)

// A Bucket is a place for large bodies in an S3-compatible object store.
type Bucket struct {
	client       *minio.Client
	name, prefix string
}

// OpenBucket connects to s3://BUCKET/PREFIX at Amazon, or to http(s)://HOST/BUCKET/PREFIX anywhere else, and checks
// that the bucket exists. Keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS's credentials file.
func OpenBucket(ctx context.Context, address string) (*Bucket, error) {
	var host, location string
	u, err := url.Parse(address)
	switch {
	case err != nil, u.User != nil:
	case u.Scheme == "s3":
		host, location = "s3.amazonaws.com", u.Host+u.Path
	case u.Scheme == "http", u.Scheme == "https":
		host, location = u.Host, u.Path
	}
	name, prefix, _ := strings.Cut(strings.Trim(location, "/"), "/")
	if host == "" || name == "" {
		return nil, fmt.Errorf("a bucket is s3://BUCKET/PREFIX or https://HOST/BUCKET/PREFIX, with its keys in %s", keyVariables)
	}
	client, err := minio.New(host, &minio.Options{
		Creds:      credentials.NewChainCredentials([]credentials.Provider{&credentials.EnvAWS{}, &credentials.FileAWSCredentials{}}),
		Secure:     u.Scheme != "http",
		Region:     cmp.Or(os.Getenv("AWS_REGION"), os.Getenv("AWS_DEFAULT_REGION")),
		MaxRetries: 4, // the sweeper retries the page after that
	})
	if err != nil {
		return nil, fmt.Errorf("bucket %s: %w", address, err)
	}
	if exists, err := client.BucketExists(ctx, name); err != nil {
		return nil, fmt.Errorf("bucket %s: %w: check the address, and %s", address, err, keyVariables)
	} else if !exists {
		return nil, fmt.Errorf("bucket %s does not exist: create it first", address)
	}
	return &Bucket{client, name, prefix}, nil
}

const keyVariables = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"

func (b *Bucket) folder(c store.CrawlRef) string { return path.Join(b.prefix, c.ID.String()) + "/" }

func (b *Bucket) fail(err error) error { return fmt.Errorf("bucket %s: %w", b.name, err) }

// PutBlobs stores each blob as an object.
func (b *Bucket) PutBlobs(ctx context.Context, c store.CrawlRef, blobs []store.Blob) error {
	for _, blob := range blobs {
		options := minio.PutObjectOptions{ContentType: "application/zstd", SendContentMd5: true, DisableContentSha256: true}
		if _, err := b.client.PutObject(ctx, b.name, b.folder(c)+blob.Key, bytes.NewReader(blob.Data), int64(len(blob.Data)), options); err != nil {
			return b.fail(err)
		}
	}
	return nil
}

// Blob returns an object's data, or [store.ErrNotFound].
func (b *Bucket) Blob(ctx context.Context, c store.CrawlRef, key string) ([]byte, error) {
	body, _, _, err := minio.Core{Client: b.client}.GetObject(ctx, b.name, b.folder(c)+key, minio.GetObjectOptions{})
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, store.ErrNotFound
	} else if err != nil {
		return nil, b.fail(err)
	}
	defer body.Close()
	data, err := io.ReadAll(io.LimitReader(body, store.MaxBlob))
	if err != nil {
		return nil, b.fail(err)
	}
	return data, nil
}

// DeleteBlobs removes objects.
func (b *Bucket) DeleteBlobs(ctx context.Context, c store.CrawlRef, keys []string) error {
	for _, key := range keys {
		if err := b.client.RemoveObject(ctx, b.name, b.folder(c)+key, minio.RemoveObjectOptions{}); err != nil {
			return b.fail(err)
		}
	}
	return nil
}

// EmptyBucket removes what a crawl keeps in the bucket, if one is set. Call it before [store.Store.Drop].
func (t *Table) EmptyBucket(ctx context.Context, c store.CrawlRef) error {
	b := t.bucket
	if b == nil {
		return nil
	}
	for object := range b.client.ListObjectsIter(ctx, b.name, minio.ListObjectsOptions{Prefix: b.folder(c), Recursive: true}) {
		if object.Err != nil {
			return b.fail(object.Err)
		}
		if err := b.DeleteBlobs(ctx, c, []string{path.Base(object.Key)}); err != nil {
			return err
		}
	}
	return ctx.Err()
}
