/* The OpenACC 3.3 run-time library.
 *
 * A port runs on whichever accelerator is there, so every device type other than acc_device_none and acc_device_host
 * names the same devices: a program that asks for acc_device_nvidia also runs on other hardware.
 * acc_get_device_type says what the device really is.
 *
 * This header includes no other, so it may stand above a program's feature-test macros. */
#ifndef ACCPORT_OPENACC_H
#define ACCPORT_OPENACC_H

#ifdef __cplusplus
extern "C" {
#endif

typedef __SIZE_TYPE__ size_t;

typedef enum acc_device_t {
    acc_device_current = -1,
    acc_device_none = 0,
    acc_device_default = 1,
    acc_device_host = 2,
    acc_device_not_host = 4,
    acc_device_nvidia = 5,
    acc_device_radeon = 8
} acc_device_t;

typedef enum acc_device_property_t {
    acc_property_memory = 1,
    acc_property_free_memory = 2,
    acc_property_shared_memory_support = 3,
    acc_property_name = 0x10001,
    acc_property_vendor = 0x10002,
    acc_property_driver = 0x10003
} acc_device_property_t;

enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

/* Devices */
int acc_get_num_devices(acc_device_t);
void acc_set_device_type(acc_device_t);
acc_device_t acc_get_device_type(void);
void acc_set_device_num(int /* device */, acc_device_t);
int acc_get_device_num(acc_device_t);
size_t acc_get_property(int /* device */, acc_device_t, acc_device_property_t);
const char *acc_get_property_string(int /* device */, acc_device_t, acc_device_property_t);
void acc_init(acc_device_t);
void acc_init_device(int /* device */, acc_device_t);
void acc_shutdown(acc_device_t);
void acc_shutdown_device(int /* device */, acc_device_t);
int acc_on_device(acc_device_t);

/* Queues */
int acc_async_test(int /* queue */);
int acc_async_test_device(int /* queue */, int /* device */);
int acc_async_test_all(void);
int acc_async_test_all_device(int /* device */);
void acc_wait(int /* queue */);
void acc_wait_device(int /* queue */, int /* device */);
void acc_wait_async(int /* queue */, int /* waiting queue */);
void acc_wait_device_async(int /* queue */, int /* waiting queue */, int /* device */);
void acc_wait_all(void);
void acc_wait_all_device(int /* device */);
void acc_wait_all_async(int /* waiting queue */);
void acc_wait_all_device_async(int /* waiting queue */, int /* device */);
int acc_wait_any(int /* count */, int * /* queues */);
int acc_wait_any_device(int /* count */, int * /* queues */, int /* device */);
int acc_get_default_async(void);
void acc_set_default_async(int /* queue */);

/* Host data and its device copy. A size is in bytes, and a last `int` is a queue. */
void *acc_copyin(void *, size_t);
void acc_copyin_async(void *, size_t, int);
void *acc_create(void *, size_t);
void acc_create_async(void *, size_t, int);
void acc_copyout(void *, size_t);
void acc_copyout_async(void *, size_t, int);
void acc_copyout_finalize(void *, size_t);
void acc_copyout_finalize_async(void *, size_t, int);
void acc_delete(void *, size_t);
void acc_delete_async(void *, size_t, int);
void acc_delete_finalize(void *, size_t);
void acc_delete_finalize_async(void *, size_t, int);
void acc_update_device(void *, size_t);
void acc_update_device_async(void *, size_t, int);
void acc_update_self(void *, size_t);
void acc_update_self_async(void *, size_t, int);
int acc_is_present(void *, size_t);
void *acc_deviceptr(void * /* host */);
void *acc_hostptr(void * /* device */);
void acc_attach(void **);
void acc_attach_async(void **, int);
void acc_detach(void **);
void acc_detach_async(void **, int);
void acc_detach_finalize(void **);
void acc_detach_finalize_async(void **, int);

/* Device memory that the program manages. The destination comes first. */
void *acc_malloc(size_t);
void acc_free(void *);
void acc_map_data(void * /* host */, void * /* device */, size_t);
void acc_unmap_data(void * /* host */);
void acc_memcpy_to_device(void *, void *, size_t);
void acc_memcpy_to_device_async(void *, void *, size_t, int);
void acc_memcpy_from_device(void *, void *, size_t);
void acc_memcpy_from_device_async(void *, void *, size_t, int);
void acc_memcpy_device(void *, void *, size_t);
void acc_memcpy_device_async(void *, void *, size_t, int);
void acc_memcpy_d2d(void * /* host */, void * /* host */, size_t, int /* to device */, int /* from device */);
void acc_memcpy_d2d_async(void *, void *, size_t, int /* to device */, int /* from device */, int);

/* Names from earlier versions of OpenACC */
void *acc_pcopyin(void *, size_t);
void *acc_present_or_copyin(void *, size_t);
void *acc_pcreate(void *, size_t);
void *acc_present_or_create(void *, size_t);
void acc_async_wait(int /* queue */);
void acc_async_wait_all(void);

#ifdef __cplusplus
}
#endif

#endif
