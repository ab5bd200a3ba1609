/* What a device says about itself. None of these calls opens a context. */
#include "cluster.h"
#include "devices.h"

#include <stdio.h>
#include <string.h>

enum { PROCESSORS = 4, CACHE_BYTES = 64 << 10 };

static bool exists(int device) {
  return device >= 0 && device < fms_cluster.devices;
}

static int card_of(int device) {
  return fms_cluster.gpu[device] / fms_cluster.instances;
}

/* It ends in the node, the card, and the MIG instance counted from 1, or 0 for the whole card. */
static cudaUUID_t uuid_of(int device, int instance) {
  return (cudaUUID_t){{[13] = (char)fms_cluster.node, (char)card_of(device), (char)instance}};
}

/* CUDA does not say whose UUID the properties of a MIG instance hold. The card's is the harder
 * case. */
cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device) {
  if (!exists(device)) return fms_refuse(cudaErrorInvalidDevice);
  *properties = (struct cudaDeviceProp){.uuid = uuid_of(device, 0),
                                        .major = fms_capability(device) / 10,
                                        .minor = fms_capability(device) % 10,
                                        .multiProcessorCount = PROCESSORS,
                                        .totalGlobalMem = FMS_DEVICE_BYTES,
                                        .l2CacheSize = CACHE_BYTES};
  snprintf(properties->name, sizeof properties->name, "Stand-in, not a GPU%s",
           fms_cluster.instances > 1 ? " MIG 1g.2gb" : "");
  return cudaSuccess;
}

FMS_LOADED int cuDeviceGetUuid_v2(cudaUUID_t *uuid, int device) {
  if (!exists(device)) return cudaErrorInvalidDevice;
  const int instances = fms_cluster.instances;
  *uuid = uuid_of(device, instances > 1 ? fms_cluster.gpu[device] % instances + 1 : 0);
  return 0;
}

cudaError_t cudaDeviceGetPCIBusId(char *text, int room, int device) {
  if (!exists(device)) return fms_refuse(cudaErrorInvalidDevice);
  snprintf(text, (size_t)room, "0000:%02x:00.0", card_of(device));
  return cudaSuccess;
}

static int value_of(enum cudaDeviceAttr attribute, int device) {
  switch (attribute) {
  case cudaDevAttrComputeCapabilityMajor: return fms_capability(device) / 10;
  case cudaDevAttrComputeCapabilityMinor: return fms_capability(device) % 10;
  case cudaDevAttrMultiProcessorCount: return PROCESSORS;
  case cudaDevAttrMaxSharedMemoryPerBlockOptin: return fms_shared_bytes(device);
  case cudaDevAttrMemoryPoolsSupported: return fms_cluster.has_pools;
  case cudaDevAttrComputeMode:
    return fms_cluster.is_exclusive ? cudaComputeModeExclusiveProcess : cudaComputeModeDefault;
  /* The stand-in has no speed. */
  case cudaDevAttrClockRate:
  case cudaDevAttrMemoryClockRate:
  case cudaDevAttrGlobalMemoryBusWidth:
  case cudaDevAttrSingleToDoublePrecisionPerfRatio: return 0;
  default: fms_fault("the stand-in lacks device attribute %d", (int)attribute);
  }
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device) {
  if (!exists(device)) return fms_refuse(cudaErrorInvalidDevice);
  *value = value_of(attribute, device);
  return cudaSuccess;
}

/* The stand-in's peers are joined by NVLink. */
cudaError_t cudaDeviceGetP2PAttribute(int *value, enum cudaDeviceP2PAttr attribute, int device,
                                      int other) {
  if (!exists(device) || !exists(other) || device == other)
    return fms_refuse(cudaErrorInvalidDevice);
  if (attribute != cudaDevP2PAttrNativeAtomicSupported)
    fms_fault("the stand-in lacks P2P attribute %d", (int)attribute);
  *value = fms_are_peers(fms_cluster.gpu[device], fms_cluster.gpu[other]);
  return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version) {
  *version = CUDART_VERSION;
  return cudaSuccess;
}

cudaError_t cudaRuntimeGetVersion(int *version) {
  return cudaDriverGetVersion(version);
}
