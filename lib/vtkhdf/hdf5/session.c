#include "vtkhdf/hdf5/session.h"

#include <fieldmark/vtkhdf.h>

#include <pthread.h>

bool fm_vtkhdf_is_built(void) {
  return true;
}

fm_status fmi_hdf5_run(fmi_hdf5_work work, void *args) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* many builds are not thread-safe */
  fmi_hdf5_session session = {0};
  fm_status status;
  pthread_mutex_lock(&lock);
  H5E_BEGIN_TRY {
    status = work(&session, args);
    fmi_hdf5_release(&session, 0);
    H5Eclear2(H5E_DEFAULT);
  }
  H5E_END_TRY;
  pthread_mutex_unlock(&lock);
  return status;
}

hid_t fmi_hdf5_hold(fmi_hdf5_session *session, hid_t id) {
  if (id < 0) return id;
  if (session->count < FMI_HDF5_MOST_HELD) return session->held[session->count++] = id;
  H5Idec_ref(id);
  return -1;
}

void fmi_hdf5_release(fmi_hdf5_session *session, int kept) {
  while (session->count > kept) H5Idec_ref(session->held[--session->count]);
}

hid_t fmi_hdf5_type(fm_type type) {
  const hid_t types[] = {
      [FM_F32] = H5T_NATIVE_FLOAT, [FM_F64] = H5T_NATIVE_DOUBLE, [FM_I8] = H5T_NATIVE_INT8,
      [FM_I16] = H5T_NATIVE_INT16, [FM_I32] = H5T_NATIVE_INT32,  [FM_I64] = H5T_NATIVE_INT64,
      [FM_U8] = H5T_NATIVE_UINT8,  [FM_U16] = H5T_NATIVE_UINT16, [FM_U32] = H5T_NATIVE_UINT32,
      [FM_U64] = H5T_NATIVE_UINT64};
  return fm_type_is_valid(type) && !fm_type_is_half(type) ? types[type] : -1;
}

hid_t fmi_hdf5_attribute_type(fmi_hdf5_session *session, const fmi_attribute *attribute) {
  if (attribute->type != FMI_TEXT) return fmi_hdf5_type(attribute->type);
  const hid_t text = fmi_hdf5_hold(session, H5Tcopy(H5T_C_S1));
  const bool is_made =
      H5Tset_size(text, (size_t)attribute->count) >= 0 && H5Tset_strpad(text, H5T_STR_NULLPAD) >= 0;
  return is_made ? text : -1;
}
