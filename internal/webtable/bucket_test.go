package webtable_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"trawl/internal/clustertest"
	"trawl/internal/webtable"
)

func freePort(t *testing.T) int {
	l := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	defer l.Close()
	return l.Addr().(*net.TCPAddr).Port
}

// startS3 runs SeaweedFS with one bucket, named pages.
func startS3(t *testing.T) *minio.Client {
	weed, dir := clustertest.Program(t, "weed"), t.TempDir()
	t.Setenv("AWS_ACCESS_KEY_ID", "test-key")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "test-secret")
	port := freePort(t)
	args := []string{
		"server", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.volumeSizeLimitMB=64", "-master.telemetry=false", "-volume.minFreeSpace=0",
		"-s3", "-s3.port.iceberg=0", fmt.Sprint("-s3.port=", port),
	}
	for _, flag := range []string{"master.port", "master.port.grpc", "volume.port", "volume.port.grpc", "filer.port", "filer.port.grpc", "s3.port.grpc"} {
		args = append(args, fmt.Sprintf("-%s=%d", flag, freePort(t)))
	}
	log := must(os.Create(filepath.Join(dir, "log")))
	cmd := exec.CommandContext(t.Context(), weed, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, log, log
	must(0, cmd.Start())
	t.Cleanup(func() { _, _ = cmd.Wait(), log.Close() })

	client := must(minio.New(fmt.Sprint("127.0.0.1:", port), &minio.Options{Creds: credentials.NewEnvAWS(), MaxRetries: 1}))
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
		err := client.MakeBucket(t.Context(), "pages", minio.MakeBucketOptions{})
		if err == nil {
			return client
		}
		if time.Now().After(deadline) {
			t.Fatalf("weed did not start: %v\n%s", err, must(os.ReadFile(log.Name())))
		}
	}
}

func TestBucket(t *testing.T) {
	s3, w := startS3(t), newWorld(t)
	objects := func() (n int) {
		for object := range s3.ListObjectsIter(w.ctx, "pages", minio.ListObjectsOptions{Prefix: "a/b/", Recursive: true}) {
			n += must(1, object.Err)
		}
		return n
	}
	inStore := w.Table
	w.Table = webtable.New(w.store, webtable.Options{Bucket: must(webtable.OpenBucket(w.ctx, s3.EndpointURL().String()+"/pages/a/b"))})

	w.put(page(home, day(0), "small"))
	for i, seed := range []byte{1, 1, 2} {
		w.put(webtable.Response{URL: home, FetchedAt: day(i + 1), Rest: bytes.NewReader(noise(seed, 2*webtable.ChunkSize+1))})
	}
	same(t, "objects, and blobs in the store", []int{objects(), len(w.store.blobs)}, []int{6, 1})
	w.collect("keep: {versions: 1}", day(10))
	same(t, "objects after a collection", objects(), 3)

	body := w.latest(home).Body
	same(t, "the body is intact", bytes.Equal(must(io.ReadAll(must(w.Open(w.ctx, w.ref, body)))), noise(2, 2*webtable.ChunkSize+1)), true)
	_, err := inStore.Open(w.ctx, w.ref, body)
	same(t, "without the bucket, it is asked for", strings.Contains(fmt.Sprint(err), "--bucket"), true)

	must(0, w.EmptyBucket(w.ctx, w.ref))
	_, err = w.Open(w.ctx, w.ref, body)
	same(t, "objects, and the body is gone", []any{objects(), errors.Is(err, webtable.ErrCollected)}, []any{0, true})

	_, err = webtable.OpenBucket(w.ctx, s3.EndpointURL().String()+"/other")
	same(t, "a missing bucket", strings.Contains(fmt.Sprint(err), "does not exist"), true)
	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong")
	_, err = webtable.OpenBucket(w.ctx, s3.EndpointURL().String()+"/pages")
	same(t, "a wrong key", strings.Contains(fmt.Sprint(err), "AWS_SECRET_ACCESS_KEY"), true)
}

func TestBucketAddress(t *testing.T) {
	for _, address := range []string{"pages", "s3://", "ftp://127.0.0.1/pages", "http://127.0.0.1", "http://key:secret@127.0.0.1/pages"} {
		if _, err := webtable.OpenBucket(t.Context(), address); !strings.HasPrefix(fmt.Sprint(err), "a bucket is ") {
			t.Errorf("%s: %v", address, err)
		}
	}
}
