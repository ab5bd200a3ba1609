#include "devices.h"

#include "cluster.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

static _Thread_local int current;
static bool is_open[FMS_MOST_DEVICES];
static bool has_enabled[FMS_MOST_DEVICES][FMS_MOST_DEVICES];

static cudaError_t check_number(int device) {
  if (fms_cluster.devices == 0) return fms_refuse(cudaErrorNoDevice);
  const bool exists = device >= 0 && device < fms_cluster.devices;
  return exists ? cudaSuccess : fms_refuse(cudaErrorInvalidDevice);
}

/* The lock on the GPU's file lasts as long as the process. */
static bool claim_exclusively(int device) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/node%d-gpu%d", fms_cluster.folder, fms_cluster.node,
           fms_cluster.gpu[device]);
  const int file = open(path, O_CREAT | O_RDWR | O_CLOEXEC, 0600);
  if (file < 0) fms_fault("cannot create %s", path);
  if (flock(file, LOCK_EX | LOCK_NB) == 0) return true;
  close(file);
  return false;
}

static cudaError_t open_context(int device) {
  FMS_LOCK();
  FMS_TRY(check_number(device));
  if (is_open[device]) return cudaSuccess;
  if (!fms_cluster.uses[device])
    fms_fault("a context was opened on device %d, which this rank does not use", device);
  if (fms_cluster.is_exclusive && !claim_exclusively(device))
    return fms_refuse(cudaErrorDevicesUnavailable);
  is_open[device] = true;
  return cudaSuccess;
}

int fms_current_device(void) {
  return current;
}

cudaError_t fms_open_current(void) {
  return open_context(current);
}

void fms_require_current(const char *call, const char *thing, int owner) {
  if (owner != current)
    fms_fault("%s was given %s of device %d while device %d is current", call, thing, owner,
              current);
}

bool fms_has_enabled_peer(int device, int peer) {
  return has_enabled[device][peer];
}

cudaError_t cudaGetDeviceCount(int *count) {
  *count = fms_cluster.devices;
  return check_number(0);
}

cudaError_t cudaGetDevice(int *device) {
  *device = current;
  return check_number(current);
}

cudaError_t cudaSetDevice(int device) {
  FMS_TRY(open_context(device));
  current = device;
  return cudaSuccess;
}

cudaError_t cudaDeviceCanAccessPeer(int *can_access, int device, int peer) {
  FMS_TRY(check_number(device));
  FMS_TRY(check_number(peer));
  *can_access = fms_are_peers(fms_cluster.gpu[device], fms_cluster.gpu[peer]);
  return cudaSuccess;
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags) {
  FMS_LOCK();
  int can_access;
  FMS_TRY(fms_open_current());
  FMS_TRY(cudaDeviceCanAccessPeer(&can_access, current, peer));
  if (flags) return fms_refuse(cudaErrorInvalidValue);
  if (!can_access) return fms_refuse(cudaErrorPeerAccessUnsupported);
  if (has_enabled[current][peer]) return fms_refuse(cudaErrorPeerAccessAlreadyEnabled);
  FMS_TRY(open_context(peer));
  has_enabled[current][peer] = true;
  return cudaSuccess;
}

FMS_LOADED int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *is_active) {
  FMS_LOCK();
  if (device < 0 || device >= fms_cluster.devices) return cudaErrorInvalidDevice;
  *flags = 0;
  *is_active = is_open[device];
  return 0;
}
