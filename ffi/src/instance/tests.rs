use std::mem::MaybeUninit;
use std::ptr::null;

use super::evaluate::myo_instance_evaluate;
use super::handle::{myo_instance_create, myo_instance_destroy, with};
use crate::scene::myo_scene;
use crate::status::{MYO_ERROR_BUSY, MYO_ERROR_INTERNAL, MYO_ERROR_POISONED, MYO_OK};

#[test]
fn a_panic_poisons_its_own_instance_and_a_call_in_progress_makes_it_busy() {
    let (mut rig, mut slots) = (MaybeUninit::uninit(), [MaybeUninit::uninit(); 2]);
    assert_eq!(crate::myo_rig_create(Some(&myo_scene::default()), Some(&mut rig)), MYO_OK);
    // SAFETY: each handle is used once its creation has succeeded.
    unsafe {
        let [hurt, other] = slots.each_mut().map(|slot| {
            assert_eq!(myo_instance_create(rig.assume_init().as_ref(), Some(slot)), MYO_OK);
            slot.assume_init()
        });
        let evaluate = |instance| myo_instance_evaluate(instance, null(), 0, None);
        let status = with(hurt, |_, _| {
            assert_eq!(evaluate(hurt), MYO_ERROR_BUSY);
            panic!("as planned")
        });
        assert_eq!(
            (status, crate::status::last_error().as_str()),
            (MYO_ERROR_INTERNAL, "internal error: as planned")
        );
        assert_eq!([hurt, other].map(evaluate), [MYO_ERROR_POISONED, MYO_OK]);
        [hurt, other].into_iter().for_each(|instance| myo_instance_destroy(Some(Box::from_raw(instance))));
    }
}
